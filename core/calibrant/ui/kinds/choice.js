// An answer is an outcome's id.
import { CONTROLS, Control } from "./base.js";

CONTROLS.choice = Control;
