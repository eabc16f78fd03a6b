<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "kept app">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- kept comment -->
    <bool name="sync">true</bool>
    <dimen name="gap">16dp</dimen>
    <style name="Wide"><item name="android:text">kept style</item></style>
    <string name="brand" translatable="false">kept brand</string>
    <string name="link">@string/brand</string>
    <string name="plain">
        Can\'t open \"the file\"
        in &app;\u2026\nTry again \uD83D\uDE00
    </string>
    <string name="quoted">"  It's from <xliff:g id="who">kept's  shop</xliff:g>, <xliff:g id="size">%1$d kept</xliff:g> "</string>
    <string name="styled">Press <b>the <i>red</i></b> key<!-- kept --> of %1$s, 100%% sure</string>
    <string name="section"><![CDATA[Read <a href="kept">the terms</a> &amp; don\'t wait]]></string>
    <string name="escaped">Read &lt;b>the terms&lt;/b></string>
    <string name="two" formatted="false">Move %s to <xliff:g id="place">%d</xliff:g></string>
    <string name="sale">\@home: 50% off</string>
    <item name="title" type="string">Settings</item>
    <string-array name="days">
        <item>Monday</item>
        <item>@string/brand</item>
    </string-array>
    <string-array name="theme_values"><item>kept</item></string-array>
    <plurals name="files">
        <item quantity="one">One file</item>
        <item quantity="other"><xliff:g id="count">%d</xliff:g> files</item>
    </plurals>
</resources>
