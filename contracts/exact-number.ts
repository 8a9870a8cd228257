import Big from 'big.js';

/** Whether a number literal survives being read as a double. Both the shortest and the 17-digit spelling do. */
export function isExact(literal: string): boolean {
  // A double holds any fifteen digits.
  if (literal.length <= 15 && !/e/i.test(literal)) return true;
  const value = Number(literal);
  if (String(value) === literal) return true;
  return Number.isFinite(value) && (Big(literal).eq(value) || Big(literal).eq(value.toPrecision(17)));
}
