import base from "../../../resources/console/base.css" with { type: "text" };
import lists from "../../../resources/console/lists.css" with { type: "text" };
import review from "../../../resources/console/review.css" with { type: "text" };
import text from "../../../resources/console/text.css" with { type: "text" };
import timeline from "../../../resources/console/timeline.css" with { type: "text" };
import views from "../../../resources/console/views.css" with { type: "text" };
import widgets from "../../../resources/console/widgets.css" with { type: "text" };

/** The page's style sheets, in the order in which they apply. */
export const STYLES: readonly string[] = [base, widgets, text, views, lists, timeline, review];
