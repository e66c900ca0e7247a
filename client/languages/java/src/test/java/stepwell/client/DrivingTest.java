package stepwell.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static stepwell.client.Wire.assertFails;
import static stepwell.client.Wire.parse;
import static stepwell.client.Wire.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.envconfig.ClientConfigProfile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DrivingTest extends LiveEngine {
    // The engine refuses numbers from 2^53 to 10^21, which two of the vectors have.
    private static final List<JsonNode> HARD_VALUES = Wire.vectors("digests").stream()
            .filter(vector -> !vector.get("json").asText().matches(".*e\\+?20.*"))
            .map(vector -> parse(text(vector, "json")))
            .toList();

    record Form(double limit) {}

    record Outcome(int rounds, Form data) {}

    /** With no keys. */
    private Stepwell bare(String namespace) {
        var options = WorkflowClientOptions.newBuilder().setNamespace(namespace).build();
        return Stepwell.on(WorkflowClient.newInstance(stepwell.temporal().getWorkflowServiceStubs(), options));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInstanceIsSentBackAndThenApproved(boolean isGuarded) throws InterruptedException {
        Stepwell client = isGuarded ? stepwell : bare(System.getenv("INTEROP_PLAIN_NAMESPACE"));
        Instance instance = client.start(
                "review", Map.of("request", "12 台电脑"), StartOptions.defaults().withActor("eve"));
        Task first = instance.nextTask("review", WAIT);
        Status status = instance.status();
        assertEquals(Status.Name.INTERRUPTED, status.status());
        assertEquals(1, status.usage().calls());
        assertEquals(Task.Kind.HUMAN, first.kind());
        assertEquals(List.of("approve", "reject"), first.decisions());
        assertEquals("12 台电脑", text(instance.context().process().input(), "request"));
        assertEquals("You review requests.", instance.context("main").system());
        assertFails("NOT_FOUND", "No branch", () -> instance.context("legal"));
        assertFails("TIMEOUT", "still interrupted", () -> instance.nextTask("draft", Duration.ZERO));

        assertFails("FORBIDDEN", "eve may not", instance.send(Command.by("eve").decide(first, "approve"))::orThrow);
        instance.send(ANN.routeBack("draft").task(first.id()).comment("Again.").thenReturn())
                .orThrow();
        Task second = instance.nextTask("review", WAIT);
        instance.send(OPS.routeBack(instance.status().backTargets().get(0).visit())
                        .force())
                .orThrow();
        assertEquals("TASK_CLOSED", instance.send(ANN.decide(second, "approve")).code());

        var approve = ANN.decide(instance.nextTask(WAIT), "approve").data(new Form(1e21));
        assertEquals(Optional.empty(), instance.answer("c1"));
        instance.send(approve.commandId("c1")).orThrow();
        assertEquals(
                new Outcome(3, new Form(1e21)), instance.result(Outcome.class).result());
        assertFails("INVALID_OUTPUT", "String", () -> instance.result(String.class));

        instance.send(approve.commandId("c1")).orThrow();
        assertEquals("TASK_CLOSED", instance.send(approve).code());
        assertEquals("INSTANCE_CLOSED", instance.send(OPS.command("pause")).code());
        assertEquals("INSTANCE_CLOSED", instance.cancel().code());
    }

    @Test
    void theEngineTakesSignaturesOverTheHardValues() throws InterruptedException {
        Instance instance = stepwell.start("review", HARD_VALUES);
        var data = Map.of("all", HARD_VALUES, "float", 0.1f, "time", Instant.EPOCH, "bytes", new byte[] {1});
        assertEquals(
                Answer.ACCEPTED,
                instance.send(ANN.decide(instance.nextTask(WAIT), "approve").data(data)));
    }

    @Test
    void aStartFromTypeScriptCanBeRepeatedButNotChanged() throws InterruptedException {
        var options = StartOptions.defaults()
                .withId("from-typescript")
                .withActor("王芳")
                .withTenant("acme");
        assertEquals(
                "review",
                stepwell.start("review", HARD_VALUES, options).nextTask(WAIT).node());
        assertFails("ALREADY_EXISTS", "other arguments", () -> stepwell.start("review", List.of(), options));
    }

    @Test
    void withoutTheKeyOnlyAGivenSignatureIsTaken() {
        Stepwell keyless = stepwell.withSigningKey(null);
        assertFails("FORBIDDEN", "must be signed", keyless.start("review", null)::result);
        Instance instance = keyless.instance(stepwell.start("review", null).id());
        var pause = OPS.command("pause");
        assertEquals("FORBIDDEN", instance.send(pause).code());
        String key = Splitter.on(',')
                .trimResults()
                .splitToList(System.getenv("STEPWELL_SIGNING_KEY"))
                .get(0);
        String signature = Signing.sign(
                key,
                "default",
                instance.id(),
                "pause",
                pause.argument(),
                Instant.now().plus(WAIT));
        instance.send(pause.with("signature", signature)).orThrow();
        assertEquals(Status.Name.PAUSED, instance.status().status());
    }

    @Test
    void aDescendantsTaskGoesToItsOwnerUnderTheRootsTenant() throws InterruptedException {
        Instance root = stepwell.instance(
                stepwell.start("parent", null, StartOptions.defaults().withTenant("acme"))
                        .id());
        Task task = root.nextTask("review", WAIT);
        Instance child = stepwell.instance(Instance.ownerOf(task.id()).orElseThrow());
        var reassign = OPS.command("reassign").with("task", task.id()).with("to", "eve");
        child.send(reassign.with("mode", "add")).orThrow();
        root.send(reassign.with("mode", "remove")).orThrow();
        root.send(ANN.decide(task, "approve").data(Map.of()).commandId("c1")).orThrow();
        assertEquals(parse("{\"rounds\":1,\"data\":{}}"), root.result().result());
        assertEquals(Optional.of(Answer.ACCEPTED), child.answer("c1"));
        assertEquals(Optional.empty(), root.answer("c1"));
    }

    @Test
    void theEngineRefusesTheInvalidCommands() {
        Instance instance = stepwell.start("review", null);
        for (JsonNode vector : Wire.vectors("shapes")) {
            if (vector.get("valid").asBoolean() || !text(vector, "schema").startsWith("commands/")) continue;
            var command =
                    ANN.command(text(vector, "schema").replace("commands/", "")).with("actor", null);
            for (var member : vector.get("value").properties())
                command = command.with(member.getKey(), member.getValue());
            assertEquals("INVALID_COMMAND", instance.send(command).code(), text(vector, "name"));
        }
        assertEquals("INVALID_COMMAND", instance.send(OPS.command("route_back")).code());
    }

    @Test
    void eachEndHasItsCode() throws InterruptedException {
        Instance refused = stepwell.start("review", null);
        refused.send(ANN.decide(refused.nextTask(WAIT), "reject").data(Map.of()))
                .orThrow();
        assertFails("REFUSED", "", refused::result);
        assertFails("INSTANCE_CLOSED", "failed", () -> refused.nextTask(WAIT));

        Instance cancelled = stepwell.start("review", null);
        cancelled.cancel().orThrow();
        assertFails("CANCELLED", "was cancelled", cancelled::result);

        Instance terminated = stepwell.start("review", null);
        terminated.nextTask(WAIT);
        stepwell.temporal().newUntypedWorkflowStub(terminated.id()).terminate("for the test");
        assertFails("TERMINATED", "was terminated", terminated::result);
        assertEquals(Status.Name.TERMINATED, terminated.status().status());
        assertEquals(List.of(), terminated.status().tasks());

        assertFails("UNKNOWN_PROCESS", "Did you mean \"review\"", stepwell.start("reveiw", null)::result);
    }

    @Test
    void badInputAndBadSettingsAreNamed() throws IOException {
        assertFails("INVALID_INPUT", "input.id is beyond", () -> stepwell.start("review", Map.of("id", 1L << 53)));
        assertFails("INVALID_INPUT", "finite", () -> stepwell.start("review", List.of(Double.NaN)));
        assertFails("INVALID_INPUT", "not JSON", () -> stepwell.start("review", new Object()));
        assertFails("TOO_LARGE", "", () -> stepwell.start("review", "x".repeat(3_000_000)));
        Instance nobody = stepwell.instance("nobody", "default");
        assertFails("NOT_FOUND", "\"nobody\"", nobody::status);
        assertFails("NOT_FOUND", "\"nobody\"", nobody::result);
        assertFails("NOT_FOUND", "\"nobody\"", () -> nobody.send(OPS.command("pause")));
        assertFails(
                "UNAVAILABLE", "no namespace \"nowhere\"", () -> bare("nowhere").start("review", null));
        Instance encrypted = bare(System.getenv("TEMPORAL_NAMESPACE")).instance("from-typescript");
        assertFails("INVALID_CONFIG", "STEPWELL_ENCRYPTION_KEY", encrypted::status);
        try (var deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0));
            var profile = ClientConfigProfile.newBuilder()
                    .setAddress("127.0.0.1:" + deaf.getLocalPort())
                    .build();
            assertFails("UNAVAILABLE", "cannot be reached", () -> Stepwell.connect(profile));
        }
    }

    @Test
    void withoutWorkersACallGivesUp() {
        Stepwell idle = bare(System.getenv("INTEROP_IDLE_NAMESPACE"));
        Instance instance = idle.withCallTimeout(Duration.ofMillis(500))
                .instance(idle.start("review", null).id());
        assertFails("UNAVAILABLE", "Are workers running", instance::status);
        assertFails("UNAVAILABLE", "Are workers running", () -> instance.send(OPS.command("pause")));
    }
}
