/** Bytes by key, in an S3 store or a folder. Every method throws `UNAVAILABLE` when the store cannot be reached. */
export interface ObjectStore {
  /** Atomic and durable once it resolves. Writing a key again replaces it. */
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** Null only when the store has answered that there is no such key. */
  get(key: string): Promise<Uint8Array | null>;
  /** Removing a key that is absent is no error. */
  remove(key: string): Promise<void>;
  /** Every key under a prefix that ends in `/`, sorted. */
  list(prefix: string): Promise<string[]>;
}
