/** Maps whose values are lists. */

/** Adds an item to the list under a key, and starts that list if there is none. */
export function append<K, V>(lists: Map<K, V[]>, key: K, item: V): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
