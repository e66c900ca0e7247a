/** Vitest runs this for each test file, also where the files share their other modules. */
import { afterAll } from "vitest";
import { killLaunched } from "./programs.ts";

afterAll(killLaunched);
