// Validates an edit, and encodes it as bytes that javac reads as exactly one comment.

/** An edit that cannot be written; the message says why. */
class EditError extends Error {}

/** Control characters, lone surrogates, and characters that break or reorder displayed lines. */
const UNSAFE_CHARACTER = /[^\P{Cc}\t\n]|[\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufeff]/u;

/** The text of a new comment without its indentation. */
function getEditableText({ text, layout }) {
  const lines = text.split("\n");
  return lines.map((line) => line.slice(layout.indent.length)).join("\n");
}

function trimLines(text) {
  const lines = text.trim().split("\n");
  return lines.map((line) => line.trimEnd()).join("\n");
}

function indentLines(text, { indent }) {
  return text.split("\n").map((line) => line && indent + line);
}

/** Returns { text, missingTags } with the text to write, or { text, error } with the text as is. */
function validateEdit(proposal, text) {
  if (proposal.lastEdit?.text === text) return proposal.lastEdit;
  try {
    checkComment(text, proposal.layout.opener);
    const isDocComment = proposal.layout.opener !== "//";
    const edit = isDocComment ? normalizeDocComment(proposal, text) : { text, missingTags: [] };
    encodeEdit(proposal, edit.text);
    proposal.lastEdit = edit; // Every change of a decision validates all the edits again.
    return edit;
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    return { text, error: error.message };
  }
}

/** Returns the bytes of the edited comment `text`. Throws an EditError. */
function encodeEdit({ layout, file }, text) {
  checkComment(text, layout.opener);
  const lines = indentLines(text, layout).map((line) => line + layout.ending);
  return encodeText(lines.join(""), file);
}

function checkComment(text, opener) {
  const unsafe = UNSAFE_CHARACTER.exec(text);
  if (unsafe)
    throw new EditError(`${formatCodePoint(unsafe[0])} is a control character: remove it.`);
  if (text.includes("\\u")) {
    throw new EditError(
      "\\u is not allowed: javac reads it as a Unicode escape, even in a comment.",
    );
  }
  if (text.includes("@deprecated")) {
    throw new EditError("@deprecated is not allowed: javac writes it into the class file.");
  }
  if (!/[^\s/*]/.test(text)) throw new EditError("The comment is empty: reject it instead.");
  if (opener === "/**") {
    if (!text.startsWith(opener)) {
      throw new EditError("Javadoc must start with /**: anything before that would be code.");
    }
    const end = text.indexOf("*/");
    if (end < 0)
      throw new EditError("Javadoc must end with */, or the code below becomes part of it.");
    if (end < text.length - 2) {
      throw new EditError("*/ is allowed only at the very end: anything after it would be code.");
    }
    return;
  }
  const invalidIndex = text.split("\n").findIndex((line) => !line.startsWith(opener));
  if (invalidIndex >= 0) {
    throw new EditError(
      `Line ${invalidIndex + 1} must start with ${opener}, or it is not in the comment.`,
    );
  }
  if (text.includes("*/")) {
    throw new EditError("*/ is not allowed: it would end a block comment put around this code.");
  }
}

function encodeText(text, { encoding, encodingTable }) {
  const toByteString = (numbers) =>
    Array.from(numbers, (byte) => String.fromCharCode(byte)).join("");
  if (encoding === "utf-8") return toByteString(new TextEncoder().encode(text));
  if (!encodingTable) {
    const shifts = encoding === "utf-16-le" ? [0, 8] : [8, 0];
    const units = text.split("").map((unit) => unit.charCodeAt(0));
    return toByteString(units.flatMap((unit) => shifts.map((shift) => (unit >> shift) & 0xff)));
  }
  const unencodable = [...text].find((char) => !encodingTable[char]);
  if (unencodable) {
    const cause =
      encoding === "unknown"
        ? "this file, which is not UTF-8: use only ASCII, or run annotate with --encoding"
        : `this file's encoding, ${encoding}`;
    throw new EditError(
      `"${unencodable}" (${formatCodePoint(unencodable)}) cannot be written in ${cause}.`,
    );
  }
  const pairs = [...text].flatMap((char) => encodingTable[char].match(/../g));
  const bytes = toByteString(pairs.map((pair) => parseInt(pair, 16)));
  // In Shift-JIS a second byte can be 0x5C, which is a backslash to a build with another encoding.
  if (bytes.includes("\\u")) {
    throw new EditError(`In ${encoding} these bytes contain \\u: insert a space before the u.`);
  }
  return bytes;
}
