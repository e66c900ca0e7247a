/** A piece of an answer that a model is still writing. It is not stored, and a stream that resumes does not repeat it. */
export interface LiveText {
  node: string;
  visit: number;
  /** One request to the model. Another in the same visit is a later turn, or a retry. */
  call: string;
  /** Where `text` goes in that request's answer, in UTF-16 units. */
  offset: number;
  text: string;
}
