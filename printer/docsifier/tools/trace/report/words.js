// Comparing changed lines as text: which stand side by side, and where two of them differ.

const MOST_ALIGNED = 20000;
const WORDS_AHEAD = 60;
const WORDS_IN_STEP = 6;

/** Pairs of positions in two lists of texts, that keep their order and put like beside like. */
function aligned(old, fresh) {
  if (!old.length || !fresh.length || old.length * fresh.length > MOST_ALIGNED) {
    const length = Math.max(old.length, fresh.length);
    return Array.from({ length }, (_, at) => [at < old.length ? at : null, at < fresh.length ? at : null]);
  }
  const [left, right] = [old, fresh].map((texts) => texts.map((text) => new Set(text.match(/\w+/g))));
  const worths = left.map((ours) =>
    right.map((theirs) => {
      let common = 0;
      for (const word of ours) common += theirs.has(word);
      return 0.01 + (common / Math.max(1, ours.size, theirs.size)) ** 2;
    }),
  );
  const best = Array.from({ length: old.length + 1 }, () => new Array(fresh.length + 1).fill(0));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--)
      best[i][j] = Math.max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + worths[i][j]);
  }
  const pairs = [];
  for (let i = 0, j = 0; i < old.length || j < fresh.length;) {
    if (i < old.length && j < fresh.length && best[i][j] === best[i + 1][j + 1] + worths[i][j]) pairs.push([i++, j++]);
    else if (i < old.length && best[i][j] === best[i + 1][j]) pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}

/** For each of two texts, the ranges that the other lacks. All outside them is the same in both. */
function differingRanges(old, fresh) {
  const [left, right] = [old, fresh].map((text) => text.match(/\w{1,40}|\s+|[^]/gu) ?? []);
  let [endI, endJ] = [left.length, right.length];
  while (endI && endJ && left[endI - 1] === right[endJ - 1]) [endI, endJ] = [endI - 1, endJ - 1];
  const inStep = (i, j) => {
    for (let k = 0; k < WORDS_IN_STEP; k++) if (left[i + k] !== right[j + k]) return false;
    return true;
  };
  const nextInStep = (i, j) => {
    for (let far = 1; far <= WORDS_AHEAD; far++) {
      for (let a = 0; a <= far; a++)
        if (i + a <= endI && j + far - a <= endJ && inStep(i + a, j + far - a)) return [i + a, j + far - a];
    }
    return [endI, endJ];
  };
  const [ranges, columns] = [
    [[], []],
    [0, 0],
  ];
  for (let i = 0, j = 0; i < endI || j < endJ;) {
    const same = i < endI && j < endJ && left[i] === right[j];
    const [toI, toJ] = same ? [i + 1, j + 1] : nextInStep(i, j);
    [left.slice(i, toI), right.slice(j, toJ)].forEach((words, side) => {
      const start = columns[side];
      for (const word of words) columns[side] += word.length;
      if (!same) ranges[side].push([start, columns[side]]);
    });
    [i, j] = [toI, toJ];
  }
  return ranges;
}
