/** The workflow code of earlier releases. `npm run seal` makes each file, and nobody edits one. */
import { loadWorkflow as loadEngine1 } from "./engine-1.js";

/** Newest first. An engine's code runs only once `load` is called. */
export const SEALED_ENGINES = [{ engine: 1, load: loadEngine1 }];
