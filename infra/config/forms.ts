/** The kinds of value that several settings share. */
import { z } from "zod";
import { DURATION_FORM, parseDuration } from "../../workflows/definition/time/duration.ts";

export const duration = z.string().refine((text) => parseDuration(text), `must be ${DURATION_FORM}`);
export const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
export const secretKey = z.string().min(32, "must have at least 32 characters");

/** The first is used. Any is accepted, so that a key can be replaced while instances run. */
export const keyRing = z.union([secretKey, z.array(secretKey).min(1)], "must be a key or a list of keys");

export function callable<T>(): z.ZodType<T, T> {
  return z.custom<T>((value) => typeof value === "function", "must be a function");
}

export function hasNoCredentials(url: string): boolean {
  return !/^[^/]*\/\/[^/]*@/.test(url);
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/.test(hostname);
}
