// What every page has around its content.
import type { Vault } from "../compiler/vault";
import { type Root, STARS } from "./addresses";
import { type Content, html } from "./html";

/** Near the start of every file of the site. Only files that have it are ever replaced or removed. */
export const SIGNATURE = "Written by dv docs";

export interface Page {
  readonly title: string;
  readonly root: Root;
  readonly content: Content;
}

export function framed({ settings: { name, database }, facts }: Vault, { title, root, content }: Page): string {
  const sections = {
    Model: "index.html",
    Tables: "index.html#tables",
    ...(facts.length > 0 && { Stars: STARS }),
    Tasks: "tasks.html",
  };
  const links = Object.entries(sections).map(
    ([label, page]) => html`<a href="${root}${page}" aria-current="${label === title ? "page" : "false"}">${label}</a>`,
  );
  return html`<!doctype html>
    <html lang="en" data-root="${root}">
      <head>
        <meta charset="utf-8" />
        <meta name="generator" content="${SIGNATURE}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · ${name}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="${root}site.css" />
        <script defer src="${root}site-libraries.js"></script>
        <script defer src="${root}search-index.js"></script>
        <script defer src="${root}site.js"></script>
      </head>
      <body>
        <header>
          <a class="brand" href="${root}index.html">${name} <small>${database}</small></a>
          <nav>${links}</nav>
          <div class="search" role="search">
            <input
              type="search"
              role="combobox"
              aria-controls="results"
              aria-expanded="false"
              placeholder="Search tables, columns, tasks  ( / )"
              aria-label="Search"
              autocomplete="off"
            />
            <div class="results" id="results" role="listbox" aria-label="Results" hidden></div>
          </div>
        </header>
        <main>${content}</main>
      </body>
    </html>`.markup;
}
