// Pictures go on a canvas, which unlike an image holds no download in memory.

export function draw(canvas, source, width, height) {
  Object.assign(canvas, { width, height });
  canvas.getContext("2d").drawImage(source, 0, 0, width, height);
}

/** Resolves with whether it was drawn. */
export async function drawJpeg(canvas, blob, signal) {
  const bitmap = await createImageBitmap(blob).catch(() => null);
  const isWanted = bitmap !== null && !signal.aborted;
  if (isWanted) draw(canvas, bitmap, bitmap.width, bitmap.height);
  bitmap?.close();
  return isWanted;
}
