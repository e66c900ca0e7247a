/** The model that the environment names. As a global set-up, it ends the run before any service is started. */
const { OPENAI_BASE_URL, OPENAI_API_KEY, STEPWELL_MODEL, STEPWELL_PRESET } = process.env;

export const settings = {
  baseURL: OPENAI_BASE_URL,
  apiKey: OPENAI_API_KEY || undefined,
  model: STEPWELL_MODEL || undefined,
  preset: STEPWELL_PRESET || undefined,
};

export default function setup() {
  if (settings.baseURL) return;
  console.error(
    "test:model needs a model: set OPENAI_BASE_URL, and OPENAI_API_KEY and STEPWELL_MODEL if the server wants them. See docs/model-tests.md.",
  );
  // A thrown error would come after vitest's misleading "No test files found".
  process.exit(1);
}
