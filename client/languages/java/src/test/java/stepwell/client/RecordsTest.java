package stepwell.client;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static stepwell.client.Wire.assertFails;

import java.util.Map;
import org.junit.jupiter.api.Test;

class RecordsTest extends LiveEngine {
    @Test
    void anInstanceIsMessagedAndFoundByItsKey() throws InterruptedException {
        Records records = Records.connect();
        Map<String, String> sender = Map.of("actor", "bank");
        records.message("claim", "java&1", "paid", Map.of("amount", 12.5), sender)
                .orThrow();
        assertFalse(records.message("claim", "java&1", "nonsense", null, sender).ok());

        Map<String, String> query = Map.of("q", "java 追尾", "where", "amount > 12");
        while (records.instances(query).items().isEmpty()) Thread.sleep(100);
        Records.InstanceRow row = records.instances(query).items().get(0);
        assertEquals("Claim java&1", row.title());
        Records.TaskRow closed =
                records.tasks(Map.of("state", "closed", "q", "java")).items().get(0);
        assertEquals(row.id(), closed.instance());
        assertEquals("Fine", requireNonNull(closed.reply()).comment().asText());
        assertFails("INVALID_INPUT", "where", () -> records.instances(Map.of("where", "amount")));
    }
}
