// The program behind the stand-in `pulumi-resource-snowflake`. Launchers in `.dv/bin` name it by this path.
import { serveProvider } from "../../local";

void serveProvider();
