/** The position of the highest score. */
export function likeliest({ data }) {
  return data.indexOf(Math.max(...data));
}
