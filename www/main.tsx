import { render } from "preact";
import { App } from "./components/app";
import "./styles/base.css";
import "./styles/welcome.css";
import "./styles/report.css";
import "./styles/overview.css";
import "./styles/findings.css";
import "./styles/legend.css";
import "./styles/table.css";
import "./styles/chart.css";
import "./styles/control.css";
import "./styles/timeline.css";
import "./styles/menu.css";
import "./styles/print.css";

// index.html sets the error state if the browser is too old.
if (document.body.dataset.state !== "error") render(<App />, document.body.appendChild(document.createElement("div")));
