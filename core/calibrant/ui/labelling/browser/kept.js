// What this browser keeps for one annotator of one project. Each record has a storage key of its own, so two tabs never
// overwrite each other's.

export class Kept {
  constructor(seat, name, area = "localStorage") {
    this.prefix = `calibrant:${JSON.stringify([seat.uid, seat.annotator, name])}:`;
    this.area = area;
  }

  // False where storage is full or switched off.
  put(key, value) {
    return this.#attempt(false, (storage) => {
      storage.setItem(this.prefix + key, JSON.stringify(value));
      return true;
    });
  }

  get(key) {
    return this.#attempt(null, (storage) => JSON.parse(storage.getItem(this.prefix + key)));
  }

  remove(key) {
    this.#attempt(null, (storage) => storage.removeItem(this.prefix + key));
  }

  keys() {
    const all = this.#attempt([], (storage) => Object.keys(storage));
    return all.filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }

  #attempt(otherwise, use) {
    try {
      return use(window[this.area]);
    } catch {
      return otherwise;
    }
  }
}

// crypto.randomUUID is missing on plain HTTP, which a team on its own network may use.
export const randomKey = () => Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("-");
