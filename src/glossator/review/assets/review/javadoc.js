// Makes an edited doc comment pass `javadoc -Xdoclint:all`. Text that is not valid HTML is escaped;
// a Javadoc tag that is not valid, or cannot be verified, throws an EditError.

const UNCHECKED_EXCEPTIONS = `ArithmeticException ArrayIndexOutOfBoundsException AssertionError
  ClassCastException Error IllegalArgumentException IllegalStateException IndexOutOfBoundsException
  NullPointerException NumberFormatException RuntimeException SecurityException
  UnsupportedOperationException`.split(/\s+/);
const JAVA_LANG_TYPES = `AutoCloseable Boolean Byte CharSequence Character Class Comparable Double
  Enum Exception Float Integer Iterable Long Math Number Object Runnable Short String StringBuilder
  System Thread Throwable`.split(/\s+/);

/** One level of type arguments around `inner`, such as <K, List<V>>. */
const nestTypeArguments = (inner) => String.raw`<[A-Z?](?:[\w.?,\[\] ]${inner && "|"}${inner})*>`;
const TYPE_ARGUMENTS = nestTypeArguments(nestTypeArguments(nestTypeArguments("")));
const COMMON_PATTERNS = {
  inlineTag: /\{@/,
  html: /<\/?(?:a|b|br|code|em|i|li|ol|p|pre|strong|ul)>|<a href="https?:\/\/[\w.-]+(?:\/[\w./~+-]*)?(?:\?[\w=.-]*)?(?:#[\w.-]*)?">/,
  entity: /&#?\w+;/,
  genericType: new RegExp(String.raw`[A-Z][\w.]*${TYPE_ARGUMENTS}`),
  space: /[ \t]+/,
  text: /\w+|[^]/,
};
const HTML_PATTERNS = { margin: /(?:\n|^)[ \t]*\**/, ...COMMON_PATTERNS };
const MARKDOWN_PATTERNS = {
  fence: /\n\/\/\/ ```\w*(?:\n(?![^\n]*```)[^\n]*)*\n\/\/\/ ```(?=\n|$)/,
  margin: /(?:^|\n)\/\/\//,
  codeSpan: /`[^`\n]+`(?!`)/,
  link: /\[[\w .,-]+\]\(https?:\/\/[\w./~+#?=-]+\)/,
  ...COMMON_PATTERNS,
};

/** Returns { text, missingTags }: the valid comment, and the proposal's tags that it omits. */
function normalizeDocComment(proposal, text) {
  const isMarkdown = proposal.layout.opener === "///";
  const expectedTags = [...proposal.text.matchAll(/^[ \t*/]*@(return|(?:param|throws) \S+)/gm)].map(
    (match) => `@${match[1]}`,
  );
  const tokens = tokenizeDocComment(isMarkdown ? text : text.slice(3, -2), isMarkdown);
  const sections = [{ tokens: [] }];
  for (const token of tokens) {
    if (token.type === "blockTag") sections.push({ tag: token, tokens: [] });
    else sections.at(-1).tokens.push(token);
    if (token.type === "inlineTag") checkInlineTag(token.text, proposal);
  }
  const seenTags = new Set();
  for (const section of sections) {
    checkSection(section, proposal, expectedTags, seenTags);
    escapeMarkup(section.tokens, isMarkdown, proposal.file.entityNames);
  }
  const body = tokens.map((token) => token.text).join("");
  return {
    text: isMarkdown ? body : `/**${body}*/`,
    missingTags: expectedTags.filter((tag) => !seenTags.has(tag)),
  };
}

/** Splits `body` into { type, text } tokens whose texts concatenate to `body`. */
function tokenizeDocComment(body, isMarkdown) {
  const patterns = Object.entries(isMarkdown ? MARKDOWN_PATTERNS : HTML_PATTERNS);
  const blockTag = ["blockTag", /@(?:(?:param|throws|exception|see)[ \t]+(?:"[^"\n]+"|\S+)|\S*)/];
  const compilePatterns = (entries) =>
    entries.map(([type, { source }]) => [type, RegExp(source, "y")]);
  const [lineStartPatterns, otherPatterns] = [[blockTag, ...patterns], patterns].map(
    compilePatterns,
  );
  const tokens = [];
  let isLineStart = true;
  for (let offset = 0; offset < body.length; offset += tokens.at(-1).text.length) {
    for (const [type, pattern] of isLineStart ? lineStartPatterns : otherPatterns) {
      pattern.lastIndex = offset;
      const text = pattern.exec(body)?.[0];
      if (!text) continue;
      tokens.push({ type, text: type === "inlineTag" ? readInlineTag(body, offset) : text });
      isLineStart = type === "margin" || (isLineStart && type === "space");
      break;
    }
  }
  return tokens;
}

function readInlineTag(body, start) {
  let depth = 0;
  for (let index = start; index < body.length; index++) {
    depth += { "{": 1, "}": -1 }[body[index]] ?? 0;
    if (!depth) return body.slice(start, index + 1);
  }
  throw new EditError(`${body.slice(start).match(/^\{@\w*/)[0]} has no closing }.`);
}

function checkInlineTag(text, { file, text: proposedText }) {
  if (/^\{@(?:code|literal)\s/.test(text)) return;
  // A link that was proposed is known to resolve, wherever its line is broken.
  const removeLayout = (comment) => comment.replace(/\n[ \t]*(?:\*|\/\/\/)|\s/g, "");
  if (/^\{@link\s/.test(text) && removeLayout(proposedText).includes(removeLayout(text))) return;
  const link = text.match(/^\{@link(?:plain)? +([^\s}]+)([^]*)\}$/);
  if (!link) {
    throw new EditError(
      `${text} is not supported: use {@code ...}, {@literal ...} or {@link ...}.`,
    );
  }
  checkReference(link[1], file);
  if (!/^[\p{L}\p{N} .,'-]*$/u.test(link[2])) {
    throw new EditError(`The label in ${text} must be plain words on one line.`);
  }
}

function checkReference(name, file) {
  if (![...file.types, ...JAVA_LANG_TYPES, ...UNCHECKED_EXCEPTIONS].includes(name)) {
    throw new EditError(
      `The page cannot verify that javadoc resolves ${name}. Write {@code ${name}}, ` +
        "or link to a top-level type that this file declares or imports by name.",
    );
  }
}

/** Checks the main description or one block tag, and adds the tag to `seenTags`. */
function checkSection({ tag, tokens }, proposal, expectedTags, seenTags) {
  const hasText = tokens.some(({ type, text }) => type !== "margin" && /[^\s*]/.test(text));
  if (!tag) {
    if (!hasText) throw new EditError("The comment needs a description before its first tag.");
    return;
  }
  const [, name, subject] = tag.text.replace(/^@exception\b/, "@throws").match(/^(\S+)\s*(.*)/);
  if (name === "@see") {
    if (!/^"[^"<>&@{}]+"$/.test(subject)) checkReference(subject, proposal.file);
    if (hasText) throw new EditError(`Nothing may follow @see ${subject}.`);
    return;
  }
  const label = `${name} ${subject}`.trim();
  const allowedTags = [...expectedTags, "@since"];
  if (proposal.kind === "type") allowedTags.push("@author", "@version");
  const canThrow = ["method", "constructor"].includes(proposal.kind);
  const isUnchecked = canThrow && name === "@throws" && UNCHECKED_EXCEPTIONS.includes(subject);
  if (!allowedTags.includes(label) && !isUnchecked) {
    throw new EditError(
      `${label} is not a known tag of this ${proposal.kind}. Use ${allowedTags.join(", ")} or @see` +
        `${canThrow ? ", or @throws with an unchecked exception of java.lang" : ""}.`,
    );
  }
  if (!hasText) throw new EditError(`${label} needs a description.`);
  if (seenTags.has(label) && !["@throws", "@author"].includes(name)) {
    throw new EditError(`${label} appears more than once.`);
  }
  seenTags.add(label);
}
