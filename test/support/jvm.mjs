/** Short-lived JVMs cost much less this way. */
export const QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

export const MAVEN_ENV = { ...process.env, MAVEN_OPTS: `${QUICK.join(" ")} ${process.env.MAVEN_OPTS ?? ""}` };
