/** Every page. To add one, add a line: `menu` puts it in the navigation. */
import { Activity, BookOpen, FileText, Inbox, type LucideIcon, MessagesSquare, Workflow } from "lucide-react";
import type { ComponentType } from "react";
import { matchRoute, useRouter } from "wouter";
import { mapValues } from "../../../workflows/contract/json.ts";
import { ChatPage } from "../chat/chat-page.tsx";
import { DocumentsPage } from "../documents/documents-page.tsx";
import { InboxPage } from "../inbox/inbox-page.tsx";
import { InstancePage } from "../instances/instance-page.tsx";
import { InstancesPage } from "../instances/instances-page.tsx";
import { KnowledgePage } from "../knowledge/knowledge-page.tsx";
import type { Phrase } from "../language/language.ts";
import { ProcessPage } from "../processes/process-page.tsx";
import { ProcessesPage } from "../processes/processes-page.tsx";
import { StartPage } from "../processes/start-page.tsx";

export interface Page {
  /** A segment that starts with a colon takes any value, which the page gets under that name. */
  path: string;
  view: ComponentType<Record<string, string>>;
  menu?: { label: Phrase; icon: LucideIcon };
  /** The path of the menu's entry that it belongs under, if that is not its own first segment. */
  under?: string;
}

export const PAGES: Page[] = [
  { path: "/", view: InboxPage, menu: { label: "Inbox", icon: Inbox } },
  { path: "/tasks/:instance/:task", view: InboxPage, under: "/" },
  { path: "/instances", view: InstancesPage, menu: { label: "Instances", icon: Activity } },
  { path: "/instances/:id", view: InstancePage },
  { path: "/processes", view: ProcessesPage, menu: { label: "Processes", icon: Workflow } },
  { path: "/processes/:name", view: ProcessPage },
  { path: "/processes/:name/start", view: StartPage },
  { path: "/documents", view: DocumentsPage, menu: { label: "Documents", icon: FileText } },
  { path: "/documents/:id", view: DocumentsPage },
  { path: "/knowledge", view: KnowledgePage, menu: { label: "Knowledge", icon: BookOpen } },
  { path: "/knowledge/:id", view: KnowledgePage },
  { path: "/chat", view: ChatPage, menu: { label: "Chat", icon: MessagesSquare } },
  { path: "/chat/:id", view: ChatPage },
];

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The page at an encoded path, with the values of its named segments. */
export function usePageAt(path: string): { page: Page; params: Record<string, string> } | undefined {
  const { parser } = useRouter();
  for (const page of PAGES) {
    const [isMatch, params] = matchRoute(parser, page.path, path);
    if (isMatch) return { page, params: mapValues(params as Record<string, string>, decoded) };
  }
  return undefined;
}
