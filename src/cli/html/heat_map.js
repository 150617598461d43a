/* global byId, make, row, swatch, count, figure, colour, TensorMap */
/* exported showHeatMaps, HeatMap, MAP_WIDTH, LARGEST_CELL */
"use strict";

const SPECIAL_FILL = "#b818d8";
const MAP_WIDTH = 512;
const LARGEST_CELL = 32;
const MOST_RINGED = 32;

/* From amber for the smallest error to dark red for the largest. */
const heatFill = (share) => `hsl(${45 - 48 * share}, 90%, ${60 - 22 * share}%)`;
const coolFill = (share) => `hsl(211, 60%, ${86 - 44 * share}%)`;
const paleFill = (share) => coolFill(share / 3);

const TWO_RUNS = {title: "Where the buffers differ", headings: ["A", "B"], phrases: ["in A", "in B"],
    verb: "differ", verbOfOne: "differs", infinitive: "differ", measure: "error", fill: heatFill};
const ONE_RUN = {title: "What it wrote", headings: ["Before", "After"], phrases: ["before", "after"],
    verb: "changed", verbOfOne: "changed", infinitive: "change", measure: "change", fill: paleFill};

/* Logarithmic, from the least of the cells' errors to the most. */
function errorScale(cells) {
    const errors = cells.map((cell) => cell.error).filter((error) => typeof error === "number" && error > 0);
    const least = Math.min(...errors), most = Math.max(...errors);
    function share(error) {
        const part = Math.log(error / least) / Math.log(most / least);
        return Number.isFinite(part) ? part : 1;
    }
    return {least, most, share};
}

class HeatMap {
    constructor(buffer, sides) {
        Object.assign(this, {buffer, sides});
        this.columns = buffer.cell_count > 2048 ? 128 : Math.min(buffer.cell_count, buffer.cell_count > 256 ? 64 : 16);
        this.unstored = new Set(buffer.unstored);
        this.cells = new Map(buffer.cells.map(([number, differing, beyond, special, error, values]) =>
            [number, {number, differing, beyond, special, error, values}]));
        const cells = [...this.cells.values()], special = cells.filter((cell) => cell.special);
        this.notable = special.length ? special : cells.filter((cell) => cell.beyond);
        this.beyond = errorScale(cells.filter((cell) => cell.beyond && !cell.special));
        this.tolerated = errorScale(cells.filter((cell) => !cell.beyond));
    }

    fill({beyond, special, error}) {
        if (special)
            return SPECIAL_FILL;
        return beyond ? this.sides.fill(this.beyond.share(error)) : coolFill(this.tolerated.share(error));
    }

    draw(canvas) {
        const size = Math.max(1, Math.min(LARGEST_CELL, Math.floor(MAP_WIDTH / this.columns)));
        const context = canvas.getContext("2d"), gap = size >= 8 ? 1 : 0;
        canvas.width = this.columns * size;
        this.rows = Math.ceil(this.buffer.cell_count / this.columns);
        canvas.height = this.rows * size;
        const corner = (number) => [number % this.columns * size, Math.floor(number / this.columns) * size];
        const equal = colour("panel"), unstored = colour("unobserved");
        for (let number = 0; number < this.buffer.cell_count; number++) {
            const cell = this.cells.get(number);
            context.fillStyle = cell ? this.fill(cell) : this.unstored.has(number) ? unstored : equal;
            context.fillRect(...corner(number), size - gap, size - gap);
        }
        this.ring(context, this.notable, size, size);
    }

    /* A few small cells are easy to miss. */
    ring(context, cells, width, height) {
        context.strokeStyle = colour("ink");
        for (const {number} of Math.min(width, height) <= 8 && cells.length <= MOST_RINGED ? cells : []) {
            context.beginPath();
            context.arc((number % this.columns + 0.5) * width, (Math.floor(number / this.columns) + 0.5) * height,
                9, 0, 2 * Math.PI);
            context.stroke();
        }
    }

    note() {
        const {cell_count: cells, element_type: type, type_source: source, differing} = this.buffer;
        return `${this.place(0, cells - 1)}, around what was written, read as ${type} (${source}). ` +
            `Values that ${this.sides.verb}: ${count(differing)}.`;
    }

    tally(values) {
        return `${count(values)} ${values === 1 ? this.sides.verbOfOne : this.sides.verb}`;
    }

    place(firstCell, lastCell) {
        const {first_scalar: start, scalars, cell_size: size, lanes} = this.buffer;
        const [first, last] = [firstCell * size, Math.min(scalars, (lastCell + 1) * size) - 1]
            .map((scalar) => Math.floor((start + scalar) / lanes));
        return first === last ? `Element ${first}` : `Elements ${first} to ${last}`;
    }

    describe(number) {
        const place = this.place(number, number), size = this.buffer.cell_size;
        const cell = this.cells.get(number);
        if (!cell)
            return `${place}: ${this.unstored.has(number) ? "not stored" : "equal"}`;
        if (!cell.values)
            return `${place}: within the tolerance`;
        const [element, a, b] = cell.values;
        return `${size > 1 ? `${place}: ${this.tally(cell.differing)}. ` : ""}` +
            `Element ${element}: ${a} ${this.sides.phrases[0]}, ${b} ${this.sides.phrases[1]}`;
    }

    legend() {
        const cells = [...this.cells.values()], {least, most} = this.beyond;
        const entries = [
            [cells.some((cell) => !cell.beyond), `linear-gradient(90deg, ${coolFill(0)}, ${coolFill(1)})`,
                "within tolerance"],
            [least < most, this.sides.fill(0), `${this.sides.measure} ${figure(least)}`],
            [least <= most, this.sides.fill(1), `${this.sides.measure} ${figure(most)}`],
            [cells.some((cell) => cell.special), SPECIAL_FILL, "NaN or infinity"],
            [this.unstored.size, colour("unobserved"), "not stored"],
        ];
        return make("div", "legend", ...entries.flatMap(([shown, ...entry]) => shown ? [swatch(...entry)] : []));
    }

    controls(redraw) {
        const {cell_size: size, cell_count: cells} = this.buffer, input = make("input");
        /* A canvas cannot be much higher than 16,000 pixels. */
        Object.assign(input, {type: "number", min: size * Math.ceil(cells / MAP_WIDTH), step: size,
            max: size * Math.min(cells, 8 * MAP_WIDTH), value: this.columns * size, required: true});
        input.oninput = () => {
            if (input.checkValidity()) {
                this.columns = input.value / size;
                redraw();
            }
        };
        return make("label", "note", `${size > 1 ? `A cell is ${count(size)} values. ` : ""}Values in a row:`, input);
    }

    firstReading() {
        const cells = this.notable.length ? this.notable : [...this.cells.values()];
        return this.describe((cells.find((cell) => cell.error === this.beyond.most) || cells[0]).number);
    }

    element() {
        const canvas = make("canvas"), reading = make("p", "reading");
        const redraw = () => {
            this.draw(canvas);
            reading.textContent = this.firstReading();
        };
        redraw();
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
        canvas.onpointermove = canvas.onpointerdown = (event) => {
            const index = (share, length) => Math.max(0, Math.min(length - 1, Math.floor(share * length)));
            const number = index(event.offsetY / canvas.clientHeight, this.rows) * this.columns +
                index(event.offsetX / canvas.clientWidth, this.columns);
            if (!(number >= this.buffer.cell_count))
                reading.textContent = this.describe(number);
        };
        const table = make("table", "", row("th", ["Element", ...this.sides.headings]),
            ...this.buffer.elements.map((values) => row("td", values)));
        table.hidden = !this.buffer.elements.length;
        return make("div", "buffer", canvas, make("div", "", this.legend(), this.controls(redraw), reading, table));
    }
}

function bufferTitle({argument, name, allocation, tensor}) {
    if (argument === undefined)
        return tensor || name || `Allocation ${allocation}`;
    return `${tensor ? `${tensor}, argument` : "Argument"} ${argument}${name ? ` (${name})` : ""}`;
}

function showHeatMaps({buffers, runs = []}) {
    const sides = runs.length === 2 ? TWO_RUNS : ONE_RUN;
    byId("values").hidden = !buffers.length;
    byId("values-title").textContent = sides.title;
    for (const buffer of buffers) {
        const map = buffer.box_shape ? new TensorMap(buffer, sides) : new HeatMap(buffer, sides);
        const note = `${map.note()} Point at a cell to read it.`;
        byId("values").append(make("h3", "", bufferTitle(buffer)), make("p", "note", note), map.element());
    }
}
