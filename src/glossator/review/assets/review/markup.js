// Escapes the text of a doc comment that javadoc would reject as HTML, or read as a Markdown link.

const BLOCK_ELEMENTS = ["p", "pre", "ul", "ol", "li"];
const LIST_ELEMENTS = ["ul", "ol"];
const HTML_ESCAPES = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };
const MARKDOWN_ESCAPES = { "<": "&lt;", "[": "&#91;", "`": "&#96;" };

/** Rewrites `tokens`, which are the main description or the text of one block tag, in place. */
function escapeMarkup(tokens, isMarkdown, entityNames) {
  for (const token of tokens) {
    if (token.type === "entity" && !isValidEntity(token.text, entityNames)) token.type = "text";
  }
  for (let invalid; (invalid = findInvalidHtmlTag(tokens));) invalid.type = "text";
  const escapes = isMarkdown ? MARKDOWN_ESCAPES : HTML_ESCAPES;
  const canUseCodeTag = !tokens.some(
    ({ type, text }) => type === "html" && /^<(a|code)/.test(text),
  );
  for (const token of tokens) {
    if (token.type === "genericType" && canUseCodeTag && !isMarkdown) {
      token.text = `{@code ${token.text}}`;
    } else if (["text", "genericType"].includes(token.type)) {
      token.text = token.text.replace(/[<>&[`]/g, (char) => escapes[char] ?? char);
    }
  }
}

function isValidEntity(text, entityNames) {
  const name = text.slice(1, -1);
  if (!/^#(?:[1-9]\d*|x[\da-fA-F]+)$/.test(name)) return entityNames.includes(name);
  const code = Number(name.slice(1).replace("x", "0x"));
  return code <= 0x10ffff && !/\p{C}/u.test(String.fromCodePoint(code));
}

/** The first HTML tag that is unmatched, empty or not allowed in its parent element. */
function findInvalidHtmlTag(tokens) {
  const stack = [];
  const isInside = (...names) => names.includes(stack.at(-1)?.name);
  // The end tags of <p> and <li> are optional.
  const closeImplicitly = (name) => isInside(name) && stack.at(-1).hasText && stack.pop();
  for (const token of tokens) {
    if (["margin", "space"].includes(token.type)) continue;
    const [, slash, name] = token.type === "html" ? token.text.match(/^<(\/?)(\w+)/) : [];
    if (!name || token.text === "<br>") {
      if (isInside(...LIST_ELEMENTS)) return stack.at(-1).token;
      const codeOrLink = stack.find((open) => ["a", "code"].includes(open.name));
      if (token.type === "inlineTag" && codeOrLink) return codeOrLink.token;
      if (!name && /[^\s*]/.test(token.text)) for (const open of stack) open.hasText = true;
    } else if (slash) {
      if (["li", ...LIST_ELEMENTS].includes(name)) closeImplicitly("p");
      if (LIST_ELEMENTS.includes(name)) closeImplicitly("li");
      if (!stack.some((open) => open.name === name)) return token;
      if (!isInside(name) || !stack.at(-1).hasText) return stack.at(-1).token;
      stack.pop();
    } else {
      const isBlock = BLOCK_ELEMENTS.includes(name);
      if (isBlock) closeImplicitly("p");
      if (name === "li") closeImplicitly("li");
      if (isInside(...LIST_ELEMENTS)) {
        if (name !== "li") return stack.at(-1).token;
      } else if (isBlock && stack.length && !isInside("li")) {
        return stack.at(-1).token;
      } else if (name === "li" || token.text === "<a>") {
        return token;
      }
      if (!isBlock && stack.some((open) => open.name === name)) return token;
      stack.push({ name, token, hasText: false });
    }
  }
  closeImplicitly("p");
  return stack.at(-1)?.token;
}
