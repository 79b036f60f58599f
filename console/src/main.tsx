import "./styles.css";
import { render } from "preact";
import { App } from "./shell/app.tsx";
import { watchAddress } from "./shell/route.ts";
import { applyTheme } from "./shell/theme.ts";
import { watchStorage } from "./ui/state/stored.ts";

watchStorage();
applyTheme();
watchAddress();
render(<App />, document.body);
