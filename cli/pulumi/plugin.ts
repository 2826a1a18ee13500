// The program behind the stand-in `pulumi-resource-snowflake`. It starts from dv's bundle, which loads quickest.
import { loadBundle } from "../bundle-loader";

void loadBundle().serveProvider();
