# from tvm.script import relax as R

@R.function
def main(x: R.Tensor):
    return x
