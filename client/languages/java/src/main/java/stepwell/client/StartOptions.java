package stepwell.client;

import org.jspecify.annotations.Nullable;

/** The same {@code id} and arguments again start nothing new. Without one, the id is random. */
public record StartOptions(
        @Nullable String id,
        @Nullable String actor,
        @Nullable String tenant) {
    public static StartOptions defaults() {
        return new StartOptions(null, null, null);
    }

    public StartOptions withId(String id) {
        return new StartOptions(id, actor, tenant);
    }

    public StartOptions withActor(String actor) {
        return new StartOptions(id, actor, tenant);
    }

    public StartOptions withTenant(String tenant) {
        return new StartOptions(id, actor, tenant);
    }
}
