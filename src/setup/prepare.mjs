// Builds the checkout, and installs the programs named as arguments.
import { bootstrap } from "./bootstrap.mjs";

bootstrap(process.argv.slice(2));
