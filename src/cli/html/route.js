/* global byId, make, count, whereabouts, operationName, sourceLine */
/* exported showRoute */
"use strict";

const ROUTE_NOTES = {
    diff: "A chain of operations in A that differ, each given what the one before wrote.",
    nan: "The operations that passed the NaN on.",
    other: "A chain of operations, each given what the one before wrote. It shows how the result can reach the host, not that it did.",
};

function routeStop(op, style) {
    const title = style === "host" ? "The host" : op.context?.operator || op.kernel || operationName(op);
    const facts = [style === "host" ? "by a copy" : operationName(op), whereabouts(op), sourceLine(op)];
    return make("li", style, make("b", "", title), ...facts.filter(Boolean).map((fact) => make("span", "", fact)));
}

function showRoute({kind, findings, route}) {
    const origin = route ? findings.find((finding) => finding.operation === route.origin) : findings[0];
    const {path = [], path_length: length} = route || origin || {};
    if (!origin || !path.length)
        return;
    const arrives = Boolean(route) || origin.fate === "reached_host";
    const stops = path.map((op, index) =>
        routeStop(op, arrives && index === path.length - 1 && op.type === "copy" ? "host" : ""));
    if (length > path.length)
        stops.splice(path.length / 2, 0, make("li", "more", `${count(length - path.length)} more`));
    byId("route").hidden = false;
    byId("route-title").textContent = arrives ? "From the origin to the host" : "Where it went";
    byId("route-note").textContent = (origin === findings[0] ? "" : "This is the first finding that reaches the host. ") +
        (ROUTE_NOTES[kind] || ROUTE_NOTES.other);
    byId("stops").append(routeStop(origin, "origin"), ...stops);
}
