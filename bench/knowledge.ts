import { knowledgeLookUp } from "./knowledge-look-up.ts";
import { knowledgeTickets } from "./knowledge-tickets.ts";
import type { Row } from "./measure.ts";
import type { Rig } from "./rig.ts";

export async function knowledge({ stores }: Rig): Promise<Row[]> {
  return [...(await knowledgeLookUp(stores.database)), ...(await knowledgeTickets())];
}
