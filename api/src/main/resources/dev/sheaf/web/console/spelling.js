// Finds the name that a mistyped one most likely stands for.

/** Null if none is close. A name of up to four letters may be one edit away, and a longer one two. */
export function nearest(typed, names) {
  const plain = (name) => name.toLowerCase().replace(/[_$]/g, "");
  let best = null;
  let least = typed.length < 3 ? 1 : typed.length < 5 ? 2 : 3;
  for (const name of names) {
    const edits = distance(plain(typed), plain(name), least);
    if (edits < least) [best, least] = [name, edits];
  }
  return best;
}

/** Counts letters that are added, dropped, changed or swapped with a neighbour. */
function distance(a, b, enough) {
  if (Math.abs(a.length - b.length) >= enough) return enough;
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const kept = rows[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      rows[i][j] = Math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, kept, isSwap ? rows[i - 2][j - 2] + 1 : Infinity);
    }
  }
  return rows[a.length][b.length];
}
