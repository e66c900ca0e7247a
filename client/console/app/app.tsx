import { Compass, Languages } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { language, t } from "../language/language.ts";
import { Boundary } from "../parts/boundary.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { useNames } from "../server/people.ts";
import { useInbox } from "../server/reads.ts";
import { hasSignIn, MeContext, useMeQuery } from "../server/session.ts";
import { Link, useAddress } from "../shell/address.tsx";
import { useKept } from "../shell/kept.ts";
import mark from "./mark.svg";
import { PAGES, usePageAt } from "./pages.ts";
import { SignIn } from "./sign-in.tsx";
import { Who } from "./who.tsx";

export function App(): ReactNode {
  const lang = useKept(language);
  const me = useMeQuery();
  useNames();
  useEffect(() => {
    document.documentElement.lang = lang;
  }, [lang]);
  if (me.data && (me.data.signedIn || !hasSignIn(me.data))) {
    return (
      <MeContext value={me.data}>
        <Frame />
      </MeContext>
    );
  }
  return (
    <main className="gate">
      <Brand />
      <Loaded query={me}>{(found) => <SignIn me={found} />}</Loaded>
      <LanguageSwitch />
    </main>
  );
}

function Frame(): ReactNode {
  const { path } = useAddress();
  const found = usePageAt(path);
  const section = found?.page.under ?? `/${path.split("/")[1]}`;
  const inbox = useInbox();
  const waiting = inbox.data?.length ?? 0;
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  // As after a real navigation, a keyboard or a screen reader goes on from the top of the new page.
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    const start = main.current?.querySelector<HTMLElement>("[data-start]") ?? main.current;
    start?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <div className="frame">
      <header className="side">
        <a className="skip" href="#main">
          {t("Skip to the content")}
        </a>
        <Link to="/">
          <Brand />
        </Link>
        <nav aria-label={t("Pages")}>
          {PAGES.map(
            ({ path: to, menu }) =>
              menu && (
                <Link key={to} to={to} aria-current={to === section ? "page" : undefined}>
                  <menu.icon />
                  <span>{t(menu.label)}</span>
                  {to === "/" && waiting > 0 && <b className="count">{`${waiting}${inbox.hasNextPage ? "+" : ""}`}</b>}
                </Link>
              ),
          )}
        </nav>
        <div className="side-foot">
          <LanguageSwitch />
          <Who />
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary key={section}>{found ? <found.page.view {...found.params} /> : <NoPage />}</Boundary>
      </main>
    </div>
  );
}

function Brand(): ReactNode {
  return (
    <span className="brand">
      <img src={mark} alt="" width={26} height={26} />
      Stepwell
    </span>
  );
}

function LanguageSwitch(): ReactNode {
  const other = language.get() === "en" ? "zh-Hans" : "en";
  return (
    <button type="button" className="button quiet" lang={other} onClick={() => language.set(other)}>
      <Languages />
      {other === "en" ? "English" : "中文"}
    </button>
  );
}

function NoPage(): ReactNode {
  return (
    <Empty icon={Compass} title={t("There is no such page")} level={1}>
      <Link to="/" className="button">
        {t("Go to the inbox")}
      </Link>
    </Empty>
  );
}
