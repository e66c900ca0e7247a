package stepwell.client;

import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;

/** Tests on an engine that wants signatures and encrypts payloads. */
@Timeout(120)
abstract class LiveEngine {
    static final Duration WAIT = Duration.ofSeconds(60);
    static final Command.Sender ANN = Command.by("ann");
    static final Command.Sender OPS = Command.by("ops");

    final Stepwell stepwell = Stepwell.connect();

    @BeforeAll
    static void needEngines() {
        Assumptions.assumeTrue(
                System.getenv("INTEROP_PLAIN_NAMESPACE") != null,
                "It needs the engines that `npm run test:interop` starts.");
    }

    @AfterEach
    void disconnect() {
        stepwell.close();
    }
}
