const ADDRESS = /[\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}/gi;
/** As in logo@2x.png and react@19.0.0-rc.next. */
const FILE_OR_VERSION = /\.(?:png|jpe?g|gif|svg|webp|avif)$|@v?\d+\.\d+\.\d/i;
/** As in ssh://git@host.org, postgres://app:secret@host.org and `ssh -T git@host.org`. */
const BEFORE_LOGIN = /(?:(?<!mailto):\/\/(?:[\w.%+-]*:)?|\b(?:ssh|sftp)(?: -\w+(?: [\d~/.]\S*)?)* )$/;
/** As in deploy@host.org:/srv and me@host.org:team/repo.git. */
const AFTER_LOGIN = /^:(?:~?\/\w|[\w./-]+\.git\b)/;
const CONTEXT_CHARS = 120;

export function hasEmailAddress(text: string, isAllowed: (found: string) => boolean): boolean {
  if (!text.includes("@")) return false;
  for (const { 0: found, index } of text.matchAll(ADDRESS)) {
    const before = text.slice(Math.max(0, index - CONTEXT_CHARS), index);
    const after = text.slice(index + found.length, index + found.length + CONTEXT_CHARS);
    const isLogin =
      BEFORE_LOGIN.test(before) || AFTER_LOGIN.test(after) || (found.startsWith("git@") && /^:[\w~]/.test(after));
    if (!isLogin && !FILE_OR_VERSION.test(found) && !isAllowed(found)) return true;
  }
  return false;
}
