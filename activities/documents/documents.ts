import type { DocumentSettings } from "../../infra/config/documents.ts";
import type { ToolDocuments } from "../../infra/config/tool.ts";
import type { Database } from "../../infra/database/database.ts";
import { DocumentReader, type Viewer } from "./reader.ts";
import { Releases } from "./releases.ts";
import { DocumentWriter } from "./writer.ts";

/** Everything that one viewer can do with documents. Routes and tools have no other way in. */
export function documentsOf(database: Database, viewer: Viewer, settings: DocumentSettings): ToolDocuments {
  const reader = new DocumentReader(database, viewer);
  const writer = new DocumentWriter(database, viewer, settings);
  const releases = new Releases(database, viewer, settings);
  return {
    list: reader.list.bind(reader),
    read: reader.read.bind(reader),
    versions: reader.versions.bind(reader),
    difference: reader.difference.bind(reader),
    create: writer.create.bind(writer),
    write: writer.write.bind(writer),
    patch: writer.patch.bind(writer),
    rollback: writer.rollback.bind(writer),
    merge: writer.merge.bind(writer),
    undo: writer.undo.bind(writer),
    share: writer.share.bind(writer),
    delete: writer.delete.bind(writer),
    check: releases.check.bind(releases),
    release: releases.release.bind(releases),
    export: releases.export.bind(releases),
  };
}
