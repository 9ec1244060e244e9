// Builds the checkout, and installs the programs named as arguments.
import { bootstrap } from "./bootstrap.mjs";

// npm sets the second variable while it prepares a git dependency. With -g, it installs the build tools elsewhere.
if (process.env.npm_config_global === "true" && process.env._PACOTE_NO_PREPARE_) {
  console.error('tenure: npm cannot install globally from a git URL. Use: npm install -g "./$(npm pack -s URL)"');
  process.exit(1);
}
bootstrap(process.argv.slice(2));
