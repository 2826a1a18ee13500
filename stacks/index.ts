import { vaultFromConfig } from "../components";

vaultFromConfig();
