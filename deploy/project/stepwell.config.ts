/** The smallest project that can be deployed. Without sign-in, the HTTP server would listen on loopback only. */
const { OPENAI_API_KEY, OPENAI_BASE_URL, STEPWELL_API_KEY, TEMPORAL_UI_URL } = process.env;
const hasModel = OPENAI_API_KEY || OPENAI_BASE_URL;

export default {
  models: { default: hasModel ? {} : { script: () => "Thank you for writing. We are looking into it." } },
  auth: { apiKeys: [{ key: STEPWELL_API_KEY, actor: "admin" }] },
  people: { admin: { roles: ["admin", "support"] } },
  temporal: { ui: TEMPORAL_UI_URL || undefined },
};
