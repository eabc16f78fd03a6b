// The browser's own database. A record's key is an array, such as ["answer", question, text].

const RECORDS = "records";

// The key with which all others begin.
export const EVERYTHING = [];

const outcomeOf = (request, event = "onsuccess") =>
  new Promise((resolve, reject) => {
    request[event] = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

// An array sorts after any string, so this is every key that begins with `prefix`.
const under = (prefix) => IDBKeyRange.bound(prefix, [...prefix, []]);

export async function openStore() {
  const opening = indexedDB.open("xiyi-workbench");
  opening.onupgradeneeded = () => opening.result.createObjectStore(RECORDS);
  const database = await outcomeOf(opening);
  return {
    // Every record, as [key, value].
    async read() {
      const records = database.transaction(RECORDS).objectStore(RECORDS);
      const requests = [records.getAllKeys(), records.getAll()];
      const [keys, values] = await Promise.all(requests.map((request) => outcomeOf(request)));
      return keys.map((key, i) => [key, values[i]]);
    },

    // Makes all the changes or none. A key without a value removes all that begins with it.
    async write(changes) {
      const transaction = database.transaction(RECORDS, "readwrite");
      const records = transaction.objectStore(RECORDS);
      for (const [key, value] of changes) {
        if (value === undefined) records.delete(under(key));
        else records.put(value, key);
      }
      // Otherwise it would wait for the page, which may be reloading.
      transaction.commit();
      await outcomeOf(transaction, "oncomplete");
    },
  };
}
