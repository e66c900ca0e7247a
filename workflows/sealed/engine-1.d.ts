export function loadWorkflow(): { runProcess(argument: unknown, continued?: unknown): Promise<unknown> };
