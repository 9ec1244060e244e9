// Runs one of the checkout's long checks, such as the benchmark, once what it needs is installed.
import { become, bootstrap } from "./bootstrap.mjs";
import { TOOLS } from "./programs.mjs";

const [name, ...args] = process.argv.slice(2);
bootstrap(TOOLS[name].programs);
await become(TOOLS[name].script, args);
