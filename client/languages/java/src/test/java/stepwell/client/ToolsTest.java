package stepwell.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static stepwell.client.Wire.text;

import com.fasterxml.jackson.databind.JsonNode;
import io.temporal.activity.ActivityInterface;
import io.temporal.worker.WorkerFactory;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tools that are activities of a Java worker, under the engine's policy. */
class ToolsTest extends LiveEngine {
    public record Order(String order, double amount) {}

    public record Receipt(String receipt) {}

    @ActivityInterface
    public interface Shop {
        Receipt pay(ToolCall<Order> call);

        Receipt ship(ToolCall<Order> call);

        void refund(Compensation<Order, Receipt> call);
    }

    /** Each tool fails the first time that it sees a key. */
    public final class BusyShop implements Shop {
        @Override
        public Receipt pay(ToolCall<Order> call) {
            calls.add(call);
            if (Collections.frequency(calls, call) == 1) throw new IllegalStateException("The shop is busy.");
            return new Receipt("收据 " + calls.size());
        }

        @Override
        public Receipt ship(ToolCall<Order> call) {
            return pay(call);
        }

        @Override
        public void refund(Compensation<Order, Receipt> call) {
            refunds.add(List.of(call.args(), call.result()));
        }
    }

    private static final Order ORDER = new Order("po-1", 12.5);

    private final List<ToolCall<Order>> calls = new CopyOnWriteArrayList<>();
    private final List<List<Object>> refunds = new CopyOnWriteArrayList<>();
    private final WorkerFactory workers = WorkerFactory.newInstance(stepwell.temporal());

    @BeforeEach
    void serve() {
        workers.newWorker("java").registerActivitiesImplementations(new BusyShop());
        workers.start();
    }

    @AfterEach
    void stopServing() {
        workers.shutdownNow();
        workers.awaitTermination(10, TimeUnit.SECONDS);
    }

    @Test
    void aConfirmedCallIsRetriedUnderOneKeyAndUndone() throws InterruptedException {
        Instance instance = stepwell.start("javaPay", ORDER);
        Task confirmation = instance.nextTask(WAIT);
        assertEquals(Task.Kind.TOOL, confirmation.kind());
        assertEquals(List.of(), calls);
        instance.send(OPS.decide(confirmation, "approve")).orThrow();
        assertEquals("review", instance.nextTask(WAIT).node());
        assertEquals(Collections.nCopies(2, new ToolCall<>(ORDER, calls.get(0).idempotencyKey())), calls);

        instance.send(ANN.routeBack("call")).orThrow();
        instance.send(OPS.decide(instance.nextTask("call", WAIT), "approve")).orThrow();
        assertEquals(List.of(List.of(ORDER, new Receipt("收据 2"))), refunds);
        instance.send(ANN.decide(instance.nextTask("review", WAIT), "approve")).orThrow();
        assertEquals(new Receipt("收据 4"), instance.result(Receipt.class).result());
        assertEquals(calls.get(2), calls.get(3));
        assertNotEquals(calls.get(0), calls.get(2));
    }

    @Test
    void aCallThatIsNotIdempotentIsRepeatedOnlyByAPerson() throws InterruptedException {
        Instance instance = stepwell.start("javaShip", ORDER);
        Task incident = instance.nextTask(WAIT);
        assertEquals("TOOL_FAILED", text(incident.details(), "code"));
        assertTrue(text(incident.details(), "message").contains("The shop is busy."), incident::toString);
        assertEquals(1, calls.size());
        instance.send(OPS.decide(incident, "retry")).orThrow();
        assertEquals("review", instance.nextTask(WAIT).node());
        assertEquals(Collections.nCopies(2, calls.get(0)), calls);
    }

    @Test
    void wrongArgumentsAndARejectedCallNeverReachTheWorker() throws InterruptedException {
        JsonNode details =
                stepwell.start("javaShip", new Order("po-1", -1)).nextTask(WAIT).details();
        assertEquals("INVALID_INPUT", text(details, "code"));
        assertTrue(text(details, "message").contains("amount"), details::toString);
        Instance rejected = stepwell.start("javaPay", ORDER);
        rejected.send(OPS.decide(rejected.nextTask(WAIT), "reject")).orThrow();
        assertEquals("TOOL_REJECTED", text(rejected.nextTask(WAIT).details(), "code"));
        assertEquals(List.of(), calls);
    }
}
