package stepwell.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A command and its argument, as in {@code Command.by("m1").decide(task, "approve").comment("Fine")}. It is immutable:
 * each option gives a copy.
 */
public abstract sealed class Command<S extends Command<S>> {
    private final String name;
    private final ObjectNode argument;
    private final Function<ObjectNode, S> copier;

    private Command(String name, ObjectNode argument, Function<ObjectNode, S> copier) {
        this.name = name;
        this.argument = argument;
        this.copier = copier;
    }

    public static Sender by(String actor) {
        return new Sender(Json.object().put("actor", actor));
    }

    public final String name() {
        return name;
    }

    /** As it goes over the wire. */
    public final ObjectNode argument() {
        return argument.deepCopy();
    }

    /** With one, the command can safely be sent again: a repeat gets the first answer. */
    public final S commandId(String commandId) {
        return with("commandId", commandId);
    }

    public final S comment(@Nullable String comment) {
        return with("comment", comment);
    }

    /** Sets any key, by its name on the wire, to whatever Jackson can write. Null leaves it out. */
    public final S with(String key, @Nullable Object value) {
        return copier.apply(Json.with(argument, key, value));
    }

    /** Whoever sends a command. */
    public static final class Sender {
        private final ObjectNode actor;

        private Sender(ObjectNode actor) {
            this.actor = actor;
        }

        public Decide decide(Task task, String decision) {
            return decide(task.id(), decision);
        }

        public Decide decide(String taskId, String decision) {
            return new Decide(actor).with("task", taskId).with("decision", decision);
        }

        public RouteBack routeBack(String node) {
            return new RouteBack(actor).with("to", node);
        }

        public RouteBack routeBack(int visit) {
            return new RouteBack(actor).with("to", visit);
        }

        /** As an admin, cancels the instance and compensates its writes. */
        public Named compensate() {
            return command("compensate");
        }

        /** Any command, such as "pause" or "message". Give its keys through {@link Command#with}. */
        public Named command(String name) {
            return new Named(name, actor);
        }
    }

    /** Answers a task of any kind. */
    public static final class Decide extends Command<Decide> {
        private Decide(ObjectNode argument) {
            super("decide", argument, Decide::new);
        }

        /** The filled-in form, or the output of a step that is skipped. */
        public Decide data(@Nullable Object data) {
            return with("data", data);
        }
    }

    /** Sends work back to a node or a visit on the live path. */
    public static final class RouteBack extends Command<RouteBack> {
        private RouteBack(ObjectNode argument) {
            super("routeBack", argument, RouteBack::new);
        }

        /** From where, when several tasks are open. */
        public RouteBack task(String taskId) {
            return with("task", taskId);
        }

        /** On the way forward from the target, each decision and write stands if its input is unchanged. */
        public RouteBack thenReturn() {
            return with("then", "return");
        }

        /** Goes back even past a call that cannot be undone. */
        public RouteBack force() {
            return with("force", true);
        }
    }

    /** A command that has no class of its own. */
    public static final class Named extends Command<Named> {
        private Named(String name, ObjectNode argument) {
            super(name, argument, changed -> new Named(name, changed));
        }
    }
}
