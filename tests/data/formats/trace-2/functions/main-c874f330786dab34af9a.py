# from tvm.script import relax as R

@R.function
def main(x: R.Tensor):
    spare = R.abs(x)
    return x
