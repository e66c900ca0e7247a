/** A share from 0 to 1, with one decimal at most: "12.5%". */
export function percent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`;
}
