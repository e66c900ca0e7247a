import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { openConnection } from "../../client/sdk/connection.ts";

test("closing a connection while a call waits to be tried again fails that call, and nothing else", async () => {
  const same = (bytes) => bytes;
  const method = (name) => ({
    path: `/temporal.api.workflowservice.v1.WorkflowService/${name}`,
    ...{ requestStream: false, responseStream: false },
    ...{ requestSerialize: same, requestDeserialize: same, responseSerialize: same, responseDeserialize: same },
  });
  let refused = () => {};
  const server = new Server();
  server.addService(
    { info: method("GetSystemInfo"), busy: method("DescribeNamespace") },
    {
      info: (_call, answer) => answer(null, Buffer.alloc(0)),
      busy: (_call, answer) => refused(answer({ code: status.UNAVAILABLE, details: "busy" })),
    },
  );
  const port = await new Promise((bound) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, given) => bound(given)),
  );
  onTestFinished(() => server.forceShutdown());

  const connection = await openConnection({ address: `127.0.0.1:${port}` });
  refused = () => void connection.close();
  await expect(connection.workflowService.describeNamespace({})).rejects.toThrow("The connection has been closed.");
});
