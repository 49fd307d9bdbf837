// Boxes over a picture: `[left, top, right, bottom]`, as shares of its width and height.

export const SHORTEST_DRAG = 0.01; // Less is a click.

const within = (value, least, most) => Math.min(Math.max(value, least), most);

export const rounded = (share) => Math.round(share * 10000) / 10000;

export function spanning([x, y], [otherX, otherY]) {
  return [Math.min(x, otherX), Math.min(y, otherY), Math.max(x, otherX), Math.max(y, otherY)];
}

export function moved([left, top, right, bottom], across, down) {
  const [x, y] = [within(across, -left, 1 - right), within(down, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

export function stretched([left, top, right, bottom], across, down) {
  const far = (edge, by, near) => within(edge + by, Math.min(near + SHORTEST_DRAG, 1), 1);
  return [left, top, far(right, across, left), far(bottom, down, top)];
}

/** Where a pointer's event lies on the element, or the nearest point on it. */
export function pointIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [within((clientX - left) / width, 0, 1), within((clientY - top) / height, 0, 1)];
}
