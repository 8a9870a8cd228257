// Array parameters in Postgres's binary form. The driver's text form escapes every quote and doubles every byte.

function encode(elementType: number, items: (string | Buffer | null | undefined)[]): Buffer {
  const lengths = items.map((item) => (item == null ? -1 : Buffer.byteLength(item)));
  const array = Buffer.allocUnsafe(lengths.reduce((total, length) => total + 4 + Math.max(length, 0), 20));
  let at = 0;
  // Dimensions, whether any element is null, their type, the length, and the first index.
  for (const field of [1, lengths.includes(-1) ? 1 : 0, elementType, items.length, 1]) {
    at = array.writeInt32BE(field, at);
  }
  for (const [index, item] of items.entries()) {
    at = array.writeInt32BE(lengths[index] as number, at);
    if (item != null) at += typeof item === 'string' ? array.write(item, at) : item.copy(array, at);
  }
  return array;
}

export function textArray(items: (string | null | undefined)[]): Buffer {
  return encode(25, items);
}

export function byteaArray(items: Buffer[]): Buffer {
  return encode(17, items);
}
