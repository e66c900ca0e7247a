package stepwell.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds instances and tasks, and sends messages by key. Only the HTTP server can do those. */
public final class Records {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);
    private static final Set<String> NO_ANSWER = Set.of("UNAUTHENTICATED", "NOT_FOUND", "UNAVAILABLE", "INTERNAL");
    private static final String HINT = " Start it with `stepwell dev` or `stepwell serve`, or set STEPWELL_URL.";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url;
    private final String token;

    /** {@code next} is the {@code after} of the next page. */
    public record Page<T>(List<T> items, @Nullable String next) {}

    public record InstanceRow(
            String id,
            String process,
            @Nullable Integer version,
            Status.Name status,
            List<String> nodes,
            @Nullable String startedBy,
            String startedAt,
            @Nullable String closedAt,
            @Nullable String key,
            @Nullable String title,
            @Nullable Map<String, JsonNode> index) {}

    /** {@code key} and {@code title} are those of the instance. {@code reply} is null until the task is decided. */
    public record TaskRow(
            String id,
            Task.Kind kind,
            @Nullable String node,
            List<String> assignees,
            List<String> decisions,
            JsonNode details,
            String instance,
            String process,
            @Nullable String key,
            @Nullable String title,
            String openedAt,
            @Nullable String closedAt,
            @Nullable Reply reply) {}

    /** {@code data} is the filled-in form. */
    public record Reply(String decision, String by, JsonNode comment, JsonNode data) {}

    /** {@code token} is an API key or an access token, or null for a server without sign-in. */
    public Records(String url, @Nullable String token) {
        this.url = url.replaceAll("/+$", "");
        this.token = token == null ? "" : token.strip();
        if (!url.matches("https?://\\S+"))
            throw new StepwellException("INVALID_CONFIG", "The URL must begin with http:// or https://.");
        // The error that a header would give quotes its value.
        if (!this.token.matches("[!-~]*"))
            throw new StepwellException("UNAUTHENTICATED", "The API key or token must be ASCII without spaces.");
    }

    /** By STEPWELL_URL and STEPWELL_API_KEY. */
    public static Records connect() {
        String url = System.getenv().getOrDefault("STEPWELL_URL", "");
        return new Records(url.isEmpty() ? "http://127.0.0.1:7280" : url, System.getenv("STEPWELL_API_KEY"));
    }

    /** Sends a message as whoever has signed in. A refusal is an answer. Throws NOT_FOUND if none has the key. */
    public Answer message(String process, String key, String name, @Nullable Object data) {
        return message(process, key, name, data, Map.of());
    }

    /** {@code more} holds further keys of the body: {@code commandId}, {@code text}, {@code actor}, {@code tenant}. */
    public Answer message(String process, String key, String name, @Nullable Object data, Map<String, String> more) {
        ObjectNode body = Json.with(Json.object(), "data", data);
        more.forEach(body::put);
        body.put("process", process).put("key", key).put("name", name);
        Json.checkSendable(body, "");
        HttpRequest.Builder request = request("/messages", Map.of())
                .header("content-type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
        try {
            return Json.convert(send(request), Answer.class);
        } catch (StepwellException error) {
            if (NO_ANSWER.contains(error.code())) throw error;
            String text = String.valueOf(error.getMessage());
            return Answer.refusal(error.code(), text.substring(error.code().length() + 2));
        }
    }

    /** Takes the parameters of {@code GET /api/instances}, such as q, key, where, from, to, limit and after. */
    public Page<InstanceRow> instances(Map<String, ?> query) {
        return page("/instances", query, InstanceRow.class);
    }

    /** Takes the parameters of {@code GET /api/tasks}, such as state, q, actor, decidedBy, limit and after. */
    public Page<TaskRow> tasks(Map<String, ?> query) {
        return page("/tasks", query, TaskRow.class);
    }

    private <T> Page<T> page(String path, Map<String, ?> query, Class<T> type) {
        JsonNode page = send(request(path, query));
        List<T> items = new ArrayList<>();
        for (JsonNode item : page.path("items")) items.add(Json.convert(item, type));
        return new Page<>(List.copyOf(items), page.path("next").textValue());
    }

    private HttpRequest.Builder request(String path, Map<String, ?> query) {
        String parameters = query.entrySet().stream()
                .map(entry -> encoded(entry.getKey()) + "=" + encoded(String.valueOf(entry.getValue())))
                .collect(Collectors.joining("&"));
        URI uri = URI.create(url + "/api" + path + "?" + parameters);
        HttpRequest.Builder request = HttpRequest.newBuilder(uri).timeout(TIMEOUT);
        return token.isEmpty() ? request : request.header("authorization", "Bearer " + token);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    private JsonNode send(HttpRequest.Builder request) {
        String foreign = url + " did not answer as Stepwell does." + HINT;
        try {
            HttpResponse<byte[]> response = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            JsonNode body = Json.MAPPER.readTree(response.body());
            if (response.statusCode() == 200) return body;
            throw new StepwellException(
                    body.path("code").asText("UNAVAILABLE"),
                    body.path("message").asText(foreign));
        } catch (JsonProcessingException error) {
            throw new StepwellException("UNAVAILABLE", foreign, error);
        } catch (IOException error) {
            String message = "The HTTP server at " + url + " cannot be reached." + HINT;
            throw new StepwellException("UNAVAILABLE", message, error);
        } catch (InterruptedException error) {
            Thread.currentThread().interrupt();
            throw new StepwellException("UNAVAILABLE", "The wait for the HTTP server was interrupted.", error);
        }
    }
}
