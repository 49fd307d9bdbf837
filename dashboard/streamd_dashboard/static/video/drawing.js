// Pictures go on a canvas, which unlike an image holds no download in memory.

/** Resolves with whether it was drawn. */
export async function drawJpeg(canvas, blob, signal) {
  const bitmap = await createImageBitmap(blob).catch(() => null);
  const isWanted = bitmap !== null && !signal.aborted;
  if (isWanted) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
  }
  bitmap?.close();
  return isWanted;
}
