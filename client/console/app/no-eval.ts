/** The contract's files build zod schemas, and zod would try `new Function`, which the Content-Security-Policy forbids. */
import { z } from "zod";

z.config({ jitless: true });
