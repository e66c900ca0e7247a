import "./app/no-eval.ts";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/app.tsx";
import { cache } from "./server/cache.ts";
import "@xyflow/react/base.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/marks.css";
import "./styles/values.css";
import "./styles/forms.css";
import "./styles/inbox.css";
import "./styles/instance.css";
import "./styles/graph.css";
import "./styles/pages.css";
import "./styles/documents.css";
import "./styles/learning.css";
import "./styles/editing.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
